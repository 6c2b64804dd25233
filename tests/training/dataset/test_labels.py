import pytest

from headsmith.core.errors import InputError
from headsmith.training.dataset.labels import labelled_scans

CLEAN = "name,age,gender,ancestry\nanna,30.5,female,high elf\nbo,old,1,dwarf=3+high_elf=1\ncy,,,\n"


@pytest.fixture
def labelled(tmp_path):
    (tmp_path / "cy").mkdir()
    for name in ("anna.obj", "bo.PLY", "cy/scan.glb"):
        (tmp_path / name).touch()

    def read(text, notices=None):
        if text is not None:
            (tmp_path / "Labels.csv").write_text(text, "utf-8", newline="")
        return [scan.record for scan in labelled_scans(tmp_path, None, ([] if notices is None else notices).append)]

    return read


def test_cohort_names_come_from_the_file(labelled):
    anna, bo, cy = labelled(CLEAN)
    assert (anna.name, anna.age, anna.gender, anna.ancestry) == ("anna", 30.5, 0, {"high_elf": 1})
    assert (bo.age, bo.gender, bo.ancestry) == (72, 1, {"dwarf": 0.75, "high_elf": 0.25})
    assert (cy.name, cy.age, cy.gender, cy.ancestry) == ("cy/scan", None, None, {})


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("30.5", "30,5"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.upper(),
        CLEAN.replace("\n", "\n,,,\n\n"),
        "Scans of March,,,\n\n" + CLEAN,
        CLEAN.replace("name,", "File,").replace("anna", "anna.obj").replace("cy", "cy\\scan.glb"),
        CLEAN.replace("gender", "Sex").replace("female", "F"),
        "name,age,gender,ancestry\n" + "\n".join(CLEAN.splitlines()[:0:-1]),
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_is_the_same(labelled, text):
    assert labelled(text) == labelled(CLEAN)


def test_any_label_may_be_absent_and_what_is_unused_is_said(labelled):
    notices = []
    assert [(head.name, head.gender) for head in labelled(None)] == [("anna", None), ("bo", None), ("cy/scan", None)]
    assert [(head.name, head.gender) for head in labelled("name,gendr\nbo,male\n", notices)] == [("bo", None)]
    assert "'gendr'" in notices[0] and "left out: 2" in notices[1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("dee,20,male,elf", "'dee' is no mesh"),
        ("../anna,20,male,elf", "is no mesh"),
        ("ANNA.obj,20,male,elf", "already on line 2"),
        ("cy,200,male,elf", "age '200' must be"),
        ("cy,20,robot,elf", "gender 'robot' must be"),
        ("cy,20,male,elf=-1", "ancestry 'elf=-1' must be"),
        (",20,male,elf", "name is empty"),
    ],
)
def test_a_bad_row_is_named_by_its_line(labelled, row, cause):
    with pytest.raises(InputError, match=f"line 5: .*{cause}"):
        labelled(f"{CLEAN}{row}\n")


def test_a_name_that_fits_two_meshes_is_refused(labelled, tmp_path):
    (tmp_path / "anna.stl").touch()
    with pytest.raises(InputError, match=r"line 2: 'anna' could be .*anna\.obj or .*anna\.stl"):
        labelled(CLEAN)
