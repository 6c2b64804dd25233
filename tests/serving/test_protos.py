import re
import subprocess
from pathlib import Path

import pytest

from headsmith.v1 import head_service_pb2 as api

PROTOS = Path(__file__).parents[2] / "protos"


@pytest.mark.external
@pytest.mark.parametrize("check", [["lint"], ["format", "--diff", "--exit-code"]])
def test_buf_passes_the_protos(check):
    subprocess.run(["buf", *check], cwd=PROTOS, check=True)


def test_the_public_api_asks_nothing_that_turbolink_or_grpc_web_lacks():
    assert not api.DESCRIPTOR.dependencies
    assert not any(method.client_streaming for method in api.DESCRIPTOR.services_by_name["HeadService"].methods)
    assert not re.search(r"^\s*optional ", (PROTOS / api.DESCRIPTOR.name).read_text(), re.MULTILINE)
