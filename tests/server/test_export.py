"""An export over the network holds what the library's would."""

import io


def test_a_named_project_is_exported_alone(connect):
    mem = connect()
    for project in ("apollo", "zeus"):
        mem.for_project(project).remember(f"This belongs to {project}")
    mem.for_project("apollo").upkeep.export(alone := io.StringIO(), everywhere=False)
    mem.for_project("apollo").upkeep.export(whole := io.StringIO())
    assert "belongs to apollo" in alone.getvalue() and "zeus" not in alone.getvalue()
    assert "belongs to zeus" in whole.getvalue()
