"""What a folder of models is read as, and what is refused, before Blender sees any file."""

import json
import struct
import zlib
from pathlib import PurePath

import pytest

from clevr_change.errors import UsageError
from clevr_change.pipeline.models import references
from clevr_change.pipeline.models.catalogue import list_models
from clevr_change.pipeline.models.finding import read_source
from clevr_change.pipeline.models.nouns import noun_from
from clevr_change.pipeline.models.table import Row
from tests.support.models import Gltf, blob, box, data_uri, plain, png, save_obj
from tests.support.running import cli

ATTRIBUTES = {"red", "large", "small", "metal"}
SECRET = png((1, 2, 3))


@pytest.fixture
def root(tmp_path):
    """An empty folder of models, with files beside it that no model may pull in."""
    (tmp_path / "secret.png").write_bytes(SECRET)
    (tmp_path / "secret.mtl").write_text("newmtl paint\nKd 1 0 0\n")
    (tmp_path / "models").mkdir()
    return tmp_path / "models"


def listed(root):
    return {each.file: each for each in list_models(root, ATTRIBUTES)}


def refusal(root):
    with pytest.raises(UsageError) as caught:
        listed(root)
    return str(caught.value)


@pytest.mark.parametrize(
    ("path", "noun"),
    [
        ("m/AcmeMilkTruck.glb", "milk truck"),
        ("m/sofa_03_1k.gltf", "sofa"),
        ("m/pot_A.obj", "pot"),
        ("m/SM_Barrel_Large_LOD0.glb", "barrel"),
        ("m/red-chair with arms (1).glb", "chair"),
        ("m/Bag of Rice.glb", "bag"),
        ("m/low_poly_tree/source/scene.gltf", "tree"),
        ("m/Lantern/glTF-Binary/model.glb", "lantern"),
        ("m/acme_hammer/model.gltf", "hammer"),
        ("m/wine_glass/model.gltf", "wine glass"),
        ("m/TVStand.obj", "tv stand"),
        ("models/0042.obj", ""),
    ],
)
def test_a_file_name_becomes_a_noun(path, noun):
    assert noun_from(PurePath(path), ["Hammer.001"], ATTRIBUTES) == noun


def test_models_are_found_in_any_case_and_depth_and_litter_is_not(root):
    Gltf(box(1)).save(root / "a" / "b" / "Crate.GLB")
    Gltf(box(2)).save(root / "plank.GlTf")
    save_obj(root / "beam.OBJ", box(3))
    for litter in ("._plank.glb", "__MACOSX/a/Crate.glb", ".git/x.obj", ".DS_Store", "sky.hdr"):
        (root / litter).parent.mkdir(parents=True, exist_ok=True)
        (root / litter).write_bytes(b"\0\5\26\7")
    assert [each.name for each in listed(root).values()] == ["crate", "beam", "plank"]


@pytest.mark.parametrize(
    "other",
    ["crate.obj", "crate.gltf", "OBJ format/crate.obj", "for_unity/Crate.obj", "x/crate.glb"],
)
def test_a_model_in_two_formats_counts_once(root, other, capsys):
    Gltf().save(root / "crate.glb")
    save_obj(root / other) if other.endswith("obj") else Gltf().save(root / other)
    assert list(listed(root)) == ["crate.glb"]
    assert other in capsys.readouterr().err


@pytest.mark.parametrize(
    "uri",
    [
        "tex/old%20wood.png",
        "tex/old wood.png",
        "tex\\old wood.png",
        "TEX/Old%20Wood.PNG",
        "./../crate/tex/old wood.png",
        "C:\\Users\\someone\\old wood.png",
    ],
)
def test_a_texture_is_found_as_people_spell_it(root, uri):
    (root / "crate" / "tex").mkdir(parents=True)
    (root / "crate" / "tex" / "old wood.png").write_bytes(png())
    gltf = Gltf(texture=uri).save(root / "crate" / "crate.gltf")
    obj = save_obj(root / "crate" / "crate.obj", mtl=f"map_Kd -s 2 2 1 -clamp on {uri}")
    for path in (gltf, obj):
        assert [each.image for each in read_source(path, root, bare=False).textures] == [png()]


@pytest.mark.parametrize(
    "statement",
    [
        "-s 1 1 1 -bm 0.5 art/work/my skin.png",
        "art/work/my skin.png -bm 0.02 -s 2 2 # as Maya writes it",
        "{root}/art/work/my skin.png",
        "file://{root}/art/work/my%20skin.png",
    ],
)
def test_a_map_statement_is_read_as_exporters_write_it(root, statement):
    (root / "art" / "work").mkdir(parents=True)
    (root / "art" / "work" / "my skin.png").write_bytes(png())
    path = save_obj(root / "crate.obj", mtl="map_Kd " + statement.format(root=root))
    assert [each.image for each in read_source(path, root, bare=False).textures] == [png()]


def test_an_absolute_path_cannot_climb_out_of_the_folder(root):
    (root.parent / "skin.png").write_bytes(png())
    save_obj(root / "crate.obj", mtl=f"map_Kd {root}/../skin.png")
    assert "outside the folder of models" in refusal(root)


def test_an_empty_file_and_an_endless_count_are_named(root):
    (root / "crate.glb").write_bytes(b"")
    endless = Gltf()
    endless.tree["accessors"][0]["count"] = float("inf")
    endless.save(root / "barrel.glb")
    assert "crate.glb is cut short: it has only 0 bytes" in (message := refusal(root))
    assert "barrel.glb is not valid glTF" in message


def ways_out(root):
    secret = root.parent / "secret.png"
    (root / "link.png").symlink_to(secret)
    (root / "up").symlink_to(root.parent)
    relative = ["../secret.png", "..\\secret.png", "%2e%2e/secret.png", "x/../../secret.png"]
    return [
        *relative,
        str(secret),
        secret.as_uri(),
        "link.png",
        "up/secret.png",
        "https://x.invalid/a",
    ]


def test_no_file_outside_the_folder_is_pulled_in(root):
    maps = ("map_Kd", "map_d", "map_Ks", "map_Bump -bm 2", "bump", "disp", "decal", "refl", "norm")
    for uri in ways_out(root):
        paths = [
            Gltf(texture=uri).save(root / "a.glb"),
            Gltf().save(root / "b.gltf", buffer=uri),
            save_obj(root / "c.obj", head=f"mtllib {uri}\nusemtl paint"),
            *(save_obj(root / f"d{k}.obj", mtl=f"{m} {uri}") for k, m in enumerate(maps)),
        ]
        for path in paths:
            with pytest.raises(UsageError, match=r"outside the folder|nothing is downloaded"):
                read_source(path, root, bare=False)


def test_a_link_to_a_model_or_a_licence_outside_is_not_followed(root):
    (root.parent / "private.txt").write_text("Licence: private")
    (root / "LICENSE").symlink_to(root.parent / "private.txt")
    Gltf().save(root / "crate.glb")
    assert listed(root)["crate.glb"].credit.texts == {}
    (root / "plank.glb").symlink_to(Gltf(box(2)).save(root.parent / "plank.glb"))
    assert "plank.glb is a link that leads out" in refusal(root)


def test_blender_gets_geometry_that_names_no_file_of_the_users(root):
    model = Gltf(texture=data_uri(png())).add_node(camera=0, extensions={"KHR_lights_punctual": {}})
    model.tree["images"].append({"uri": "../secret.png"})
    model.tree |= {"cameras": [{}], "animations": [{}]}
    source = read_source(model.save(root / "crate.glb"), root, bare=False)
    tree = json.loads(source.geometry["model.gltf"])
    assert not tree.keys() & {"images", "cameras", "animations"}
    assert (tree["nodes"][1], tree["buffers"][0]["uri"]) == ({}, "0.bin")
    obj = save_obj(
        root / "plank.obj", head="call ../secret.obj\ncsh rm x\n mtllib \\\n../secret.mtl"
    )
    lines = read_source(obj, root, bare=True).geometry["model.obj"].splitlines()
    assert {line.split()[0] for line in lines} == {b"v", b"vt", b"f"}


def test_every_fault_is_named_in_one_message_and_nothing_is_made(root, tmp_path):
    Gltf(texture="wood.png").save(root / "crate.gltf")
    save_obj(root / "plank.obj", mtl="map_Kd oak.jpg\nmap_Bump grain.jpg")
    Gltf(box(2)).save(root / "chair_A.glb")
    Gltf(box(3)).save(root / "old" / "Chair02.glb")
    Gltf(box(4)).save(root / "stool.glb")
    Gltf(box(4)).save(root / "seat.glb")
    (root / "lamp.glb").write_bytes((root / "seat.glb").read_bytes()[:-9])
    (root / "vase.gltf").write_text("{")
    message = cli("render", tmp_path / "out", "--objects", root, status=2).stderr
    for fault in (
        "crate.gltf lacks the texture wood.png",
        "plank.obj lacks the texture oak.jpg; and it lacks the texture grain.jpg",
        "chair_A.glb and old/Chair02.glb share the noun 'chair'",
        "seat.glb and stool.glb look the same",
        "lamp.glb is cut short",
        "vase.gltf is not valid glTF",
    ):
        assert fault in message
    assert not (tmp_path / "out").exists()


def test_a_missing_material_file_is_a_fault_only_where_it_may_name_textures(root, capsys):
    text = "mtllib gone.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
    (root / "sail.obj").write_text(text)
    assert list(listed(root)) == ["sail.obj"]
    assert "lacks the material file gone.mtl" in capsys.readouterr().err
    (root / "sail.obj").write_text(f"vt 0 0\n{text}")
    assert "sail.obj lacks the material file gone.mtl" in refusal(root)


def huge_png(side):
    content = png()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


def test_a_file_past_a_limit_is_refused_from_its_header(root, monkeypatch):
    copies = Gltf(blob(20))
    for _ in range(312):
        copies.add_node(mesh=0)
    copies.save(root / "copies.gltf", buffer="absent.bin")
    instanced = Gltf(blob(20))
    places = {"attributes": {"TRANSLATION": instanced.accessor([[0, 0, 0]] * 400)}}
    instanced.tree["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": places}
    instanced.save(root / "instanced.glb")
    loop = Gltf()
    loop.tree["nodes"][0]["children"] = [0]
    loop.save(root / "loop.glb")
    Gltf(texture=data_uri(huge_png(9000))).save(root / "poster.glb")
    Gltf(texture=data_uri(huge_png(90_000))).save(root / "mural.glb")
    Gltf(texture=data_uri(b"%!PS-Adobe-3.0 EPSF-3.0\n")).save(root / "script.glb")
    (root / "fan.obj").write_text("v 0 0 0\nf" + " 1" * 500_003)
    with (root / "heavy.glb").open("wb") as file:
        file.truncate(references.MAX_BYTES + 1)
    message = refusal(root)
    for fault in (
        "copies.gltf has 500,800 triangles",
        "instanced.glb has 640,000 triangles",
        "loop.glb has a node in two places",
        "poster.glb has the texture number 0, of more than 67,108,864 pixels",
        "mural.glb has the texture number 0, of more than",
        "script.glb has the texture number 0, which is none of PNG",
        "fan.obj has more than the limit of 500,000 triangles",
        "heavy.glb is over the limit of 500,000,000 bytes",
    ):
        assert fault in message


@pytest.mark.parametrize(
    "table",
    [
        b"file,noun,size,up\nseats/chair_A.glb,arm chair/seat,1.25,z\n",
        b"\xef\xbb\xbfMy models\r\n\r\nUp axis;File;Noun;Size\r\n;;;\r\n+Z;SEATS\\Chair_A.GLB;"
        b"Arm Chair / seat;1,25\r\n",
        'File name\tNoun\tSize\tUp\nchair_A\t"arm chair, seat"\t125%\tZ-up\n'.encode("utf-16"),
    ],
)
def test_the_table_is_read_as_people_save_it(root, table):
    Gltf().save(root / "seats" / "chair_A.glb")
    Gltf(box(2)).save(root / "seats" / "chair_B.glb")
    (root / "Objects.CSV").write_bytes(table)
    first, second = listed(root).values()
    assert (first.row, first.name) == (Row(("arm chair", "seat"), 1.25, "z"), "arm_chair")
    assert (second.row, second.words) == (Row(), ("chair",))


def test_the_table_mends_what_the_message_names(root):
    Gltf(box(1)).save(root / "chair_A.glb")
    Gltf(box(2)).save(root / "chair_B.glb")
    Gltf(box(3), texture="absent.png").save(root / "crate.glb")
    (root / "lamp.glb").write_text("broken")
    rows = "chair_A,chair,,\nchair_B,chair,,\ncrate,,yes,\nlamp,,,yes\n"
    (root / "objects.csv").write_text(f"file,noun,paint,skip\n{rows}")
    assert [each.name for each in listed(root).values()] == ["chair", "chair", "crate"]


def test_each_bad_row_is_named(root):
    Gltf().save(root / "crate.glb")
    rows = ["sofa,,,", "crate,big old crate,,", "crate,,2 m,", "crate,,,up", "crate,box,1,2,y"]
    (root / "objects.csv").write_text("\n".join(["file,noun,size,up", *rows]))
    causes = ["there is no model sofa", "a noun has one", "size is a", "up is one", "it has more"]
    message = refusal(root)
    for line, cause in enumerate(causes, start=2):
        assert f"objects.csv, line {line}: {cause}" in message


def test_a_credit_comes_from_the_table_the_file_or_a_file_beside_it(root):
    for size, name in enumerate(("crate", "plank", "beam", "pole"), start=1):
        model = Gltf(box(size), plain())
        if name in ("crate", "plank"):
            model.tree["asset"] |= {"copyright": "2020 Ann", "extras": {"license": "CC-BY-4.0"}}
        model.save(root / name / "scene.gltf")
    (root / "objects.csv").write_text("file,licence,credit\ncrate,MIT,Bo\n")
    (root / "beam" / "license.txt").write_bytes(b"* license type:\tCC0\r\n* author:\tZo\xeb\r\n")
    (root / "README.md").write_text("Licence: MIT\nLicence: GPL")
    found = {each.name: each.credit for each in listed(root).values()}
    assert {
        name: (each.licence, each.credit, list(each.texts)) for name, each in found.items()
    } == {
        "crate": ("MIT", "Bo", ["README.md"]),
        "plank": ("CC-BY-4.0", "2020 Ann", ["README.md"]),
        "beam": ("CC0", "Zoë", ["beam/license.txt"]),
        "pole": ("", "", ["README.md"]),
    }
