"""A pytest plugin: fresh databases on the PostgreSQL server that STET_TEST_POSTGRES names."""

import os
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

SERVER = os.environ.get("STET_TEST_POSTGRES")  # read now, since each test starts without STET_ variables

ON_BOTH = {"test_erase", "test_plans", "test_restoring", "test_retention", "test_time_travel", "test_views"}
"""The suites in tests/engine whose `db` is a store of each kind in turn."""


def pytest_generate_tests(metafunc):
    path = metafunc.definition.path
    if "db" in metafunc.fixturenames and path.parents[1].name == "engine" and path.stem in ON_BOTH:
        metafunc.parametrize("db", ["sqlite", "postgres"], indirect=True)


def connect(url):
    import psycopg

    return psycopg.connect(url, autocommit=True)


@contextmanager
def fresh_database(server, options=""):
    name = f"stet_test_{os.urandom(6).hex()}"
    with connect(server) as admin:
        admin.execute(f"CREATE DATABASE {name} {options}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        with connect(server) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def postgres_server():
    """The URL of a superuser."""
    if not SERVER:
        pytest.skip("needs PostgreSQL: set STET_TEST_POSTGRES, or use `.ci/postgres run pytest`")
    return SERVER


@pytest.fixture(scope="session")
def _database(postgres_server):
    with fresh_database(postgres_server) as url:
        yield url


@pytest.fixture
def postgres(_database):
    """The URL of a database that holds no store. Dropping the schema is far quicker than making a database."""
    with connect(_database) as admin:
        others = "datname = current_database() AND pid != pg_backend_pid()"
        admin.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
        admin.execute("DROP SCHEMA IF EXISTS stet CASCADE")
    return _database


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    """Runs a test on a new store of each kind."""
    return str(tmp_path / "data" / "memory.db") if request.param == "sqlite" else request.getfixturevalue("postgres")
