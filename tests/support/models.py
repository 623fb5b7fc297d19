"""Writes small glTF, GLB and OBJ models."""

import base64
import io
import json
import math
import struct

import numpy as np
from PIL import Image

QUAD = (
    np.array([[-1, 0, 0], [1, 0, 0], [1, 2, 0], [-1, 2, 0]], dtype=float),
    np.array([[0, 1, 2], [0, 2, 3]]),
)
QUAD_UV = np.array([[0, 1], [1, 1], [1, 0], [0, 0]], dtype=float)


def box(x=1.0, y=1.0, z=1.0):
    """A closed box with these half sides."""
    corners = np.array([[a, b, c] for a in (-x, x) for b in (-y, y) for c in (-z, z)])
    quads = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    return corners, np.array([[q[0], q[k], q[k + 1]] for q in quads for k in (1, 2)])


def blob(steps, lobes=3, reach=math.pi):
    """A lumpy ball of 4 * steps² triangles. With a `reach` below pi it is open, as a bowl is."""
    down, round_ = np.meshgrid(
        np.linspace(0, reach, steps + 1), np.linspace(0, math.tau, 2 * steps + 1), indexing="ij"
    )
    radius = 1 + 0.3 * np.sin(down) * np.sin(lobes * round_) * np.cos(2 * down + 1)
    axes = 1.4 * np.sin(down) * np.cos(round_), -np.cos(down), np.sin(down) * np.sin(round_)
    index = np.arange(down.size).reshape(down.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.stack([a, c, b, a, d, c], axis=-1).reshape(-1, 3)
    return (np.stack(axes, axis=-1) * radius[..., None]).reshape(-1, 3), faces


def png(color=(200, 30, 30), size=(4, 4), pixels=None):
    image = Image.new("RGB", size, color) if pixels is None else Image.fromarray(pixels)
    image.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def ring_png(side=64):
    """A green texture that is transparent but for a ring in its upper left part."""
    rows, columns = np.indices((side, side)) / side
    inside = np.abs(np.hypot(rows - 0.35, columns - 0.4) - 0.22) < 0.09
    pixels = np.full((side, side, 4), (20, 200, 20, 0), dtype=np.uint8)
    pixels[inside, 3] = 255
    return png(pixels=pixels)


def data_uri(content):
    return f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"


def plain(color=(0.1, 0.2, 0.9), alpha=1.0, **more):
    surface = {"baseColorFactor": [*color, alpha], "metallicFactor": 0}
    return {"pbrMetallicRoughness": surface, "alphaMode": "BLEND" if alpha < 1 else "OPAQUE"} | more


class Gltf:
    """A glTF file under construction. `tree` is its JSON, for a test to edit."""

    def __init__(self, mesh=None, material=None, texture=None, **attributes):
        """Starts with one node that shows the mesh. `texture` is the URI of its base colour."""
        self.binary = b""
        self.tree = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            **{key: [] for key in ("meshes", "accessors", "bufferViews", "materials")},
        }
        if texture:
            surface = {"baseColorTexture": {"index": 0}, "metallicFactor": 0}
            material = {"pbrMetallicRoughness": surface} | (material or {})
            self.tree |= {"textures": [{"source": 0}], "images": [{"uri": texture}]}
        self.add_mesh(mesh or box(), material, **attributes)

    def accessor(self, values, dtype="<f4"):
        values, views = np.asarray(values, dtype), self.tree["bufferViews"]
        views.append({"buffer": 0, "byteOffset": len(self.binary), "byteLength": values.nbytes})
        self.binary += values.tobytes()
        kind = "SCALAR" if values.ndim == 1 else {16: "MAT4"}.get(n := values.shape[1], f"VEC{n}")
        component = {"<f4": 5126, "<u4": 5125, "<u2": 5123}[dtype]
        described = {"componentType": component, "type": kind, "count": len(values)}
        self.tree["accessors"].append({"bufferView": len(views) - 1, **described})
        return len(views) - 1

    def add_mesh(self, mesh, material=None, **attributes):
        vertices, faces = mesh
        attributes = {"POSITION": vertices, "TEXCOORD_0": vertices[:, :2] / 2} | attributes
        part = {
            "attributes": {name: self.accessor(values) for name, values in attributes.items()},
            "indices": self.accessor(faces.ravel(), "<u4"),
        }
        if material:
            part["material"] = len(self.tree["materials"])
            self.tree["materials"].append(material)
        self.tree["meshes"].append({"primitives": [part]})
        return len(self.tree["meshes"]) - 1

    def add_node(self, **node):
        self.tree["scenes"][0]["nodes"].append(len(self.tree["nodes"]))
        self.tree["nodes"].append(node)
        return self

    def save(self, path, buffer=None):
        """Writes a GLB or a glTF file, by the suffix. `buffer` is a URI in place of the data."""
        path.parent.mkdir(parents=True, exist_ok=True)
        tree = self.tree | {"buffers": [{"byteLength": len(self.binary)}]}
        if path.suffix.lower() == ".gltf":
            tree["buffers"][0]["uri"] = buffer or data_uri(self.binary)
            path.write_text(json.dumps(tree))
            return path
        text = json.dumps(tree).encode()
        text += b" " * (-len(text) % 4)
        size = 28 + len(text) + len(self.binary)
        start = struct.pack("<4sIII4s", b"glTF", 2, size, len(text), b"JSON")
        path.write_bytes(start + text + struct.pack("<I4s", len(self.binary), b"BIN") + self.binary)
        return path


def save_obj(path, mesh=None, mtl=None, head=""):
    """Writes an OBJ file, and with `mtl` a material file that has those statements."""
    path.parent.mkdir(parents=True, exist_ok=True)
    vertices, faces = mesh or box()
    lines = [head, *(f"v {x} {y} {z}\nvt {x / 2 + 0.5} {y / 2}" for x, y, z in vertices)]
    if mtl is not None:
        path.with_suffix(".mtl").write_text(f"newmtl paint\n{mtl}\n")
        lines += [f"mtllib {path.stem}.mtl", "usemtl paint"]
    lines += ["f " + " ".join(f"{k}/{k}" for k in face + 1) for face in faces]
    path.write_text("\n".join(lines) + "\n")
    return path


def save_awkward_models(folder, steps=55):
    """Writes a model of each kind that could spoil a mask. The boulder has 4 * steps² triangles."""
    ring = data_uri(ring_png())
    wreath = Gltf(QUAD, {"alphaMode": "MASK"}, ring, TEXCOORD_0=QUAD_UV)
    moved = {"KHR_texture_transform": {"offset": [-0.1, 0.2], "rotation": 0.3, "scale": [1, 0.8]}}
    wreath.tree["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = moved
    wreath.save(folder / "wreath.glb")
    Gltf(box(1, 0.6, 0.4), plain(alpha=0.05)).save(folder / "tank.glb")
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1}}
    Gltf(blob(6), plain((0.9, 1, 1), extensions=glass)).save(folder / "crystal.glb")
    Gltf(blob(steps, 5), texture=data_uri(png((90, 60, 20)))).save(folder / "boulder.glb")
    vertices, faces = blob(8, reach=1.8)
    faces[::3] = faces[::3, ::-1]
    Gltf((vertices, faces), COLOR_0=np.abs(vertices) / 2).save(folder / "dish.gltf")
    table = Gltf(box(1, 0.05, 0.6), plain((0.5, 0.2, 0.1)))
    leg = table.add_mesh(box(0.05, 0.5, 0.05), plain())
    for x, z in ((-0.9, -0.5), (-0.9, 0.5), (0.9, -0.5), (0.9, 0.5)):
        table.add_node(mesh=leg, translation=[x, -0.5, z], scale=[math.copysign(1, x), 1, 1])
    vertices, faces = box(1.1, 0.6, 0.7)  # a cartoon's outline, which must not hide the table
    shell = table.add_mesh((vertices, faces[:, ::-1]), plain((0, 0, 0)))
    table.add_node(mesh=shell, translation=[0, -0.48, 0])
    table.save(folder / "furniture" / "Bench.GLB")
    save_obj(folder / "rug.obj", (QUAD[0][:, [0, 2, 1]] * (1, 1, 0.6), QUAD[1]), "Kd 0.8 0.1 0.1")
    (folder / "leaf.png").write_bytes(ring_png(48))
    save_obj(folder / "hoop.obj", QUAD, "map_Kd leaf.png\nmap_d leaf.png")
    save_obj(folder / "brick.obj", box(1, 0.4, 0.5))
    return folder


def save_fine_models(folder):
    """Writes models with details of less than a pixel: cut-out blades, loose leaves and wires."""
    rng, (rows, columns) = np.random.default_rng(0), np.indices((512, 512)) / 512
    pixels = np.full((512, 512, 4), (60, 160, 40, 0), dtype=np.uint8)
    for foot, lean in rng.uniform((0.3, -0.3), (0.7, 0.3), (25, 2)):
        pixels[np.abs(columns - foot - lean * (1 - rows) ** 2) < 0.008 * rows, 3] = 255
    grass = Gltf(QUAD, {"alphaMode": "BLEND"}, data_uri(png(pixels=pixels)), TEXCOORD_0=QUAD_UV)
    grass.add_node(mesh=0, rotation=[0, 0.7071068, 0, 0.7071068]).save(folder / "grass.glb")
    leaves = rng.normal(0, 0.3, (15_000, 1, 3)) + rng.normal(0, 0.015, (15_000, 3, 3))
    loose = leaves.reshape(-1, 3), np.arange(45_000).reshape(-1, 3)
    Gltf(loose, plain((0.1, 0.4, 0.1))).save(folder / "bush.glb")
    radio = Gltf(blob(70), plain())
    wire = radio.add_mesh(box(0.01, 1, 0.01), plain((0, 0, 0)))
    radio.add_node(mesh=wire, translation=[0.3, 1.5, 0]).save(folder / "radio.glb")
    cards = rng.normal(0, 0.35, (300, 1, 3)) + (QUAD[0] @ rng.normal(0, 0.08, (300, 3, 3)))
    crown = cards.reshape(-1, 3), (QUAD[1] + 4 * np.arange(300)[:, None, None]).reshape(-1, 3)
    uv = np.tile(QUAD_UV, (300, 1))
    Gltf(crown, {"alphaMode": "MASK"}, data_uri(ring_png()), TEXCOORD_0=uv).save(
        folder / "fern.glb"
    )
    return folder
