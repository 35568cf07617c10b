"""A prompt's private span is not stored, and the user is told."""


def test_the_user_is_told_of_a_span_but_not_of_a_mention(host):
    told = host("UserPromptSubmit", prompt="Plan the offsite. <private>Dana is leaving")
    assert "Left out private text" in told["systemMessage"]
    assert "systemMessage" not in host("UserPromptSubmit", prompt="What does the `<private>` tag do?")
