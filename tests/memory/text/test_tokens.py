from memory.text.tokens import count_tokens, first_tokens


def test_text_is_counted_and_cut_in_tokens():
    assert count_tokens("Hello, world!") == 4
    assert first_tokens("Hello, world!", 2) == "Hello,"
