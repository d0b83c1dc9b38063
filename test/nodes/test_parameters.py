import pytest

from evita_ros.errors import InputError


@pytest.fixture
def seconds(ros):
    from evita_ros.nodes import parameters

    return lambda text: parameters.seconds({"start": text}, "start")


def test_a_time_may_have_units_or_be_left_empty(seconds):
    assert [seconds(text) for text in ("2.5", "1m30s", "")] == [2.5, 90, 0]


@pytest.mark.parametrize("text", ["-1", "inf", "nan", "1:30"])
def test_any_other_is_refused(seconds, text):
    with pytest.raises(InputError, match=f"start is '{text}': it must be a time"):
        seconds(text)
