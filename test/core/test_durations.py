import pytest

from evita_ros import Settings
from evita_ros.core.durations import seconds_in
from evita_ros.core.settings import SensorSettings
from evita_ros.logs.log import ReadingSettings
from evita_ros.triage.rss.settings import RssSettings


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        (" 90 ", 90),
        ("1e3", 1000),
        ("500ms", 0.5),
        ("1m500ms", 60.5),
        (".5 Hours", 1800),
        ("1 hr 30 mins", 5400),
        ("1d2h3m4s", 93_784),
        ("2 days", 172_800),
    ],
)
def test_a_time_is_read_as_people_type_it(text, seconds):
    assert seconds_in(text) == seconds


@pytest.mark.parametrize("text", ["", "m", "1h30", "1:30", "1,5h", "1 0s", "30m1h", "2 months"])
def test_what_may_mean_two_things_or_none_is_refused(text):
    with pytest.raises(ValueError, match="such as 90s, 10m or 1h30m"):
        seconds_in(text)


@pytest.mark.parametrize("model", [Settings, ReadingSettings, RssSettings])
def test_every_setting_in_seconds_takes_a_unit(model):
    fields = model.model_fields.items()
    names = [name for name, field in fields if (field.description or "").endswith(", s.")]
    assert names
    for name in names:
        context = {"apollo": "127.0.0.1:1,127.0.0.1:2"} if name == "apollo_startup_timeout" else {}
        seconds = 20.5 if name == "max_standstill" else 1.5  # it must outlast standstill_time
        assert getattr(model(**context, **{name: f"{seconds * 1000:.0f}ms"}), name) == seconds


def test_a_time_with_a_unit_keeps_to_its_settings_range():
    assert SensorSettings(reaction_delay="300ms").reaction_delay == 0.3
    with pytest.raises(ValueError, match="less than or equal to 10"):
        SensorSettings(reaction_delay="1m")
