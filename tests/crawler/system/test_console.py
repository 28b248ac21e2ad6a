from hypothesis import given
from hypothesis import strategies as st

from crawler.system.console import strip_control_characters


@given(st.text())
def test_message_is_one_line_without_escape_sequences(text):
    line = strip_control_characters(f"a{text}\x1b[2Jb")
    assert len(line.splitlines()) == 1
    assert "\x1b" not in line
