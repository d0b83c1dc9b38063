import pytest

from evita_ros.core.faults import fault_in
from evita_ros.local_paths import short_names, without_evident_folders, without_folders


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("/home/ann/cars/mine.py:Mine", "mine.py:Mine"),
        ("a=/home/ann/a.py:A,b=/data/ann/b.py:B", "a=a.py:A,b=b.py:B"),
        ('File "/Users/ann/My Cars (old)/mine.py", line 3', 'File "mine.py", line 3'),
        ("No such file: '/home/ann/weights'.", "No such file: 'weights'."),
        ("evita replay /mnt/ann/night 17", "evita replay night 17"),
        ("It lies in /home/ann.", "It lies in ~."),
        ("(/scratch/ann/night/) and /tmp//ann/x", "(night) and x"),
        ("file:///home/ann/x.html", "file://x.html"),
        (r"'first\n/home/ann/x'", r"'first\nx'"),
        ("'/home/ann/a /home/ann/b'", "'a b'"),
    ],
)
def test_a_path_becomes_its_last_name(text, sent):
    assert without_folders(text) == without_evident_folders(text) == sent


@pytest.mark.parametrize(
    "text",
    [
        "nothing came on /apollo/planning or '/evita/av1/odometry'",
        "/clock",
        "3 m/s, and/or 1 / 2",
        "facebook/detr-resnet-50",
        "pictures/1-source.jpg",
        "https://example.org/docs/page.html",
        "data:image/jpeg;base64,/9j/4AAQ+/tmp/x",
    ],
)
def test_what_is_no_path_stays(text):
    assert without_folders(text) == without_evident_folders(text) == text


def test_a_path_goes_on_over_spaces_as_far_as_its_folders_exist(tmp_path):
    (folder := tmp_path / "Ann's cars (old)" / "v 2").mkdir(parents=True)
    assert without_folders({"why": [f"no {folder}/x.pt and/or y", 3]}) == {
        "why": ["no x.pt and/or y", 3]
    }


@pytest.mark.parametrize(
    ("detail", "fault"),
    [
        ("The planner lacks {}/net.pt at 3 m/s.", "lacks-net-pt-at-m-s"),
        ("The planner lacks {}/net.pt and data/x.py.", "lacks-net-pt-and-data-x-py"),
        (r"The planner lacks {}/caf\udcff.pt.", "lacks-caf-pt"),
    ],
)
def test_a_crash_has_one_name_whether_its_folders_exist_or_not(tmp_path, detail, fault):
    (folder := tmp_path / "Ann's cars (old)" / "v 2").mkdir(parents=True)
    assert {fault_in(detail.format(at)) for at in (folder, "/nowhere/Bo's cars")} == {fault}


def test_namesakes_keep_just_the_folders_that_tell_them_apart():
    files = ["/home/ann/v1/a.py", "/mnt/ann/v2/a.py", "/home/ann/b.py"]
    assert list(short_names(files).values()) == ["v1/a.py", "v2/a.py", "b.py"]
