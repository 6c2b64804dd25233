"""Both cores against the real server."""

from pathlib import Path

import cv2
import pytest
import trustme

from headsmith.core.options import Options
from headsmith.core.recipe import Recipe
from headsmith.core.serving.security import Security
from headsmith.core.serving.server import ServerSettings
from headsmith.orchestrator.server import HeadServer

pytestmark = pytest.mark.external

GRPC_MESSAGE_LIMIT_BYTES = 4 * 2**20
TOKEN = "a-token-of-sixteen-characters"
SMALL = {"size": 512, "finest": 3, "coarsest": 3}


@pytest.fixture(scope="module")
def protected(pack, pipeline, tmp_path_factory):
    """The arguments that reach a server which wants TLS, a client certificate and a token."""
    authority, folder = trustme.CA(), tmp_path_factory.mktemp("tls")
    identity = authority.issue_cert("localhost")
    pems = {
        "authority": authority.cert_pem,
        "certificate": identity.cert_chain_pems[0],
        "key": identity.private_key_pem,
    }
    for name, pem in pems.items():
        pem.write_to_path(folder / name)
    security = Security(
        TOKEN, pems["certificate"].bytes(), pems["key"].bytes(), client_authority=pems["authority"].bytes()
    )
    server = HeadServer(pipeline, pack, ServerSettings(security=security)).start()
    yield {"address": f"localhost:{server.port}", "token": TOKEN} | {name: folder / name for name in pems}
    server.stop()


def maps_of(outcome):
    """For each material, its base colour, normal and packed maps, and whether it is blended."""
    return {name: rest for name, *rest in (line.split("|") for line in outcome.lines["material"])}


def test_a_4096_head_arrives_at_grpcs_default_limits(core, address, tmp_path):
    controls = {"seed": 7, "age": 61, "skin": "#8A5A44", "details.freckles": 0.25}
    outcome = core.download(address=address, root=tmp_path, size=4096, coarsest=3, controls=controls)
    assert outcome.status == "OK", outcome.error

    meshes, maps = list(map(Path, outcome.lines["mesh"])), maps_of(outcome)
    assert [mesh.name for mesh in meshes] == ["head.glb", "head_lod1.glb", "head_lod2.glb", "head_lod3.glb"]
    assert meshes[0].stat().st_size > GRPC_MESSAGE_LIMIT_BYTES
    assert all(cv2.imread(path).shape[:2] == (4096, 4096) for path in maps["skin"][:3])
    assert maps.keys() >= {"skin", "eyes", "teeth", "tongue", "lashes"}
    assert (maps["skin"][3], maps["lashes"][3]) == ("0", "1")
    recipe = Recipe.read(tmp_path / "head")
    assert (recipe.seed, recipe.cohort.age, recipe.colors.skin, recipe.details.freckles) == (7, 61, "#8a5a44", 0.25)


def test_a_saved_recipe_gives_the_embedded_pipelines_bytes(core, protected, pipeline, make_recipe, tmp_path):
    recipe = make_recipe(seed=11)
    (tmp_path / "saved.json").write_text(recipe.to_json(), "utf-8-sig", newline="\r\n")
    outcome = core.download(**protected, **SMALL, root=tmp_path, recipe=tmp_path / "saved.json")
    assert outcome.status == "OK", outcome.error
    expected = pipeline.generate(recipe, Options(size=512, lods=(3,), engine=core.engine)).files
    assert {path.name: path.read_bytes() for path in (tmp_path / "head").glob("[!.]*")} == expected


@pytest.mark.parametrize(
    ("without", "status"),
    [(["token"], "UNAUTHENTICATED"), (["certificate", "key"], "UNAVAILABLE"), (["authority"], "UNAVAILABLE")],
)
def test_each_credential_is_needed(core, protected, tmp_path, without, status):
    arguments = {name: value for name, value in protected.items() if name not in without}
    assert core.download(**arguments | {"address": f"https://{protected['address']}"}, root=tmp_path).status == status


def test_a_bad_control_comes_back_in_the_servers_words(core, address, tmp_path):
    outcome = core.download(address=address, root=tmp_path, controls={"age": 7})
    assert outcome.status == "INVALID_ARGUMENT" and "age" in outcome.error and "85" in outcome.error


@pytest.mark.parametrize(
    ("controls", "error"),
    [
        ({"hair": "long"}, "there is no control 'hair'"),
        ({"details.freckles": "0,5"}, "details.freckles is '0,5', which is not a number"),
    ],
)
def test_the_unreal_core_names_a_control_that_it_cannot_send(unreal_core, address, tmp_path, controls, error):
    assert unreal_core.download(address=address, root=tmp_path, controls=controls).error == error


def test_the_unity_core_imports_a_crowd_that_shares_its_parts(unity_core, address, pack, tmp_path):
    outcome = unity_core.download(
        address=address, root=tmp_path, crowd=3, size=512, finest=1, coarsest=1, controls={"seed": 2}
    )
    assert outcome.status == "OK", outcome.error
    assert outcome.lines["pack"] == [pack.digest]
    assert len({Recipe.read(Path(mesh).parent).identity for mesh in outcome.lines["mesh"]}) == 3
    teeth = Path(maps_of(outcome)["teeth"][0])
    assert teeth.parent == tmp_path / "shared" and teeth.is_file()
