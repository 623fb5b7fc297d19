"""The bytes in an OBJ file's comments do not reach its geometry."""

import pytest

from clevr_change.geometry.mesh_files import read_exchange_file


@pytest.mark.parametrize("comment", [b"caf\xe9", b"\x81", b"wait\x85v 9 9 9"])
def test_a_stray_byte_in_a_comment_does_no_harm(tmp_path, comment):
    path = tmp_path / "triangle.obj"
    path.write_bytes(b"# " + comment + b"\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    vertices, triangles = read_exchange_file(path)
    assert vertices[triangles].tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]
