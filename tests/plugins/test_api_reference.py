"""docs/api.md names the whole API, and its examples run as they are written."""

import re
import sys

import cv2
import pytest

from headsmith.core.recipe import Recipe
from headsmith.v1.head_service_pb2 import DESCRIPTOR
from tests.deploy.programs import ROOT, run

PAGE = (ROOT / "docs/api.md").read_text()


def example(language, address):
    (code,) = re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)
    return code.replace("localhost:50051", address)


def test_every_method_field_and_value_is_described():
    names = {method.name for service in DESCRIPTOR.services_by_name.values() for method in service.methods}
    names |= {field.name for message in DESCRIPTOR.message_types_by_name.values() for field in message.fields}
    names |= {value.name for enum in DESCRIPTOR.enum_types_by_name.values() for value in enum.values if value.number}
    assert not {name for name in names if f"`{name}`" not in PAGE}


def test_the_python_example_saves_a_head(address, tmp_path):
    run(sys.executable, "-c", example("python", address), cwd=tmp_path)
    assert Recipe.read(tmp_path / "head").cohort.ancestry == {"african": 0.5, "asian": 0.5}
    assert (tmp_path / "head/head.glb").read_bytes().startswith(b"glTF")


@pytest.mark.external
def test_the_grpcurl_example_saves_an_albedo(address, pack, tmp_path):
    printed = run("bash", "-eo", "pipefail", "-c", example("bash", address), cwd=tmp_path)
    assert all(ancestry in printed for ancestry in pack.manifest.ancestries)
    assert cv2.imread(tmp_path / "albedo.png").shape == (512, 512, 3)
