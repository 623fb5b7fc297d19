"""Reads an OBJ file and its MTL files. The materials are put into glTF's form."""

import math
import re
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path

from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.pipeline.models.references import References
from clevr_change.pipeline.models.source import MAX_TRIANGLES, Source, require_triangles
from clevr_change.pipeline.models.textures import MAX_TEXTURES, Texture, decoded, require_image
from clevr_change.plumbing.terminal import notice
from clevr_change.plumbing.text import decode_text

_MAX_LINES = 20 * MAX_TRIANGLES
_MAX_MTL_BYTES = 5_000_000
_FACE = re.compile(r"\n[ \t]*+f[ \t]([^#\n]*)")
_GEOMETRY = re.compile(r"\n[ \t]*+((?:v[tn]?|f|s)[ \t][^#\n]*)")
_MAP = re.compile(r"map_\w+|bump|norm|disp|decal|refl")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_OPTION = re.compile(
    rf"-(?:([ost]|mm)((?:\s+{_NUMBER}(?=\s)){{1,3}})"
    r"|(blendu|blendv|bm|boost|cc|clamp|imfchan|texres|type)\s+(\S+))\s+",
    re.IGNORECASE,
)
_SUFFIX_BEFORE_OPTION = re.compile(r'\.[a-z]{3,4}"?\s+(?=-)', re.IGNORECASE)
_CLAMP = 33071


def read_obj(files: References, *, bare: bool) -> Source:
    """Returns the model of an OBJ file. With `bare`, its materials are left out."""
    content = files.read(files.model)
    too_many = UsageError(f"has more than the limit of {MAX_TRIANGLES:,} triangles")
    if content.count(b"\nf ") > MAX_TRIANGLES:
        raise too_many
    if content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n") > _MAX_LINES:
        raise UsageError(f"has more than the limit of {_MAX_LINES:,} lines")
    text, triangles = _text(content), 0
    for face in _FACE.finditer(text):
        triangles += max(len(face[1].split(maxsplit=MAX_TRIANGLES + 3)) - 2, 0)
        if triangles > MAX_TRIANGLES:
            raise too_many
    require_triangles(triangles)
    first, *rest = re.split(r"\n[ \t]*+usemtl\b([^\n]*)", text)
    library = _Library(files)
    if rest and not bare:
        library.open(_arguments(text, "mtllib"), needed=bool(re.search(r"\n[ \t]*+vt\s", text)))
    lines = _GEOMETRY.findall(first)
    for name, part in zip(rest[::2], rest[1::2], strict=True):
        lines += [f"usemtl {library.use(name.strip())}", *_GEOMETRY.findall(part)]
    files.require_all()
    geometry = {"model.obj": "\n".join([*lines, ""]).encode()}
    materials, names = list(library.materials.values()), _arguments(text, "o")
    return Source(geometry, triangles, materials, library.textures, names=names)


def _text(content: bytes) -> str:
    """Returns the text of an OBJ or MTL file after a line end, with continued lines joined."""
    # Latin-1 fits any bytes, so a stray one in a comment or a name does no harm.
    text = decode_text(content.removeprefix(BOM_UTF8), "latin_1") or ""
    return "\n" + text.replace("\\\n", " ")


def _arguments(text: str, keyword: str) -> list[str]:
    """Returns the rest of each line that starts with a keyword, without repeats."""
    found = re.findall(rf"\n[ \t]*+{keyword}[ \t]([^\n]*)", text)
    return list(dict.fromkeys(filter(None, (each.strip().strip('"') for each in found))))


class _Library:
    """The materials that an OBJ file's MTL files define, and those of them that it has used."""

    def __init__(self, files: References) -> None:
        self._files = files
        self._defined: dict[str, tuple[Path, dict[str, str]]] = {}
        self.materials: dict[str, Json] = {}
        self.textures: list[Texture] = []

    def open(self, lines: list[str], *, needed: bool) -> None:
        """Reads the files of the `mtllib` lines, or else the MTL file with the model's own name.

        A missing one is a fault only if it is `needed`, as it is where it may name textures.
        """
        files, kind = self._files, "material file"
        namesake = None
        with suppress(UsageError):
            namesake = files.find_optional(f"./{files.model.stem}.mtl", kind)
        if namesake and not lines:
            self._read(namesake)
        for line in lines:
            with files.noting():
                if whole := files.find_optional(line, kind):  # a name may have spaces
                    self._read(whole)
                elif len(names := re.findall(r"\S.*?\.mtl(?!\S)", line, re.IGNORECASE)) > 1:
                    for name in names:
                        self._read(files.find(name, kind))
                elif namesake or needed:
                    self._read(namesake or files.find(line, kind))
                else:
                    notice(f"{files.model} lacks the {kind} {line[:200]}, and is read without.")

    def _read(self, path: Path) -> None:
        """Takes in the materials of one MTL file."""
        if len(content := self._files.read(path)) > _MAX_MTL_BYTES:
            raise UsageError(f"has a material file of more than {_MAX_MTL_BYTES:,} bytes")
        statements: dict[str, str] = {}
        for keyword, rest in re.findall(r"\n[ \t]*+(\w+)[ \t]*+([^\n]*)", _text(content)):
            keyword, rest = keyword.lower(), rest.strip()
            if keyword == "newmtl":
                self._defined[rest] = path, (statements := {})
            elif rest:
                statements[keyword] = rest
                if _MAP.fullmatch(keyword):
                    with self._files.noting():
                        self._files.find_optional(_split_map(rest)[1], "texture", path)

    def use(self, name: str) -> str:
        """Returns the name by which Blender is to know a material, which may be undefined."""
        if name not in self._defined:
            return "none"
        if name not in self.materials:
            self.materials[name] = self._material(*self._defined[name])
        return f"m{list(self.materials).index(name)}"

    def _material(self, path: Path, given: dict[str, str]) -> Json:
        """Returns the statements of one material in glTF's form, read as Blender reads them."""

        def value(keyword: str, default: float, most: float = 1.0) -> float:
            """Returns the first number of a statement, within 0 and `most`."""
            return min(max([*_numbers(given.get(keyword, "")), default][0], 0.0), most)

        def color(keyword: str, default: float) -> list[float]:
            """Returns the red, green and blue of a statement, which may give one gray."""
            channels = _numbers(given.get(keyword, "")) or [default]
            return [min(max(channel, 0.0), 1.0) for channel in (channels * 3)[:3]]

        images = {}
        for keyword in filter(_MAP.fullmatch, given):
            with self._files.noting():
                name = _split_map(given[keyword])[1]
                content = self._files.read(self._files.find(name, "texture", path))
                require_image(content, name)
                images[keyword] = content

        def slot(key: str, whole: str = "", **bands: str) -> Json:
            """Returns `{key: texture}` for the maps with those keywords, or `{}` for none."""
            if not (present := [each for each in (whole, *bands.values()) if each in images]):
                return {}
            if len(self.textures) == MAX_TEXTURES:
                raise UsageError(f"has more than the limit of {MAX_TEXTURES} textures")
            options = _split_map(given[present[0]])[0]
            sampler = {"wrapS": _CLAMP, "wrapT": _CLAMP} if options.get("clamp") == "on" else {}
            planes = {band: images[each] for band, each in bands.items() if each in images}
            texture = Texture(images.get(whole, b""), sampler, planes)
            if texture not in self.textures:
                self.textures.append(texture)
            return {key: {"index": self.textures.index(texture), **_transform(options)}}

        # Some programs write Tr for the opacity, so a Tr of 1 is taken to mean opaque.
        alpha = 1.0 if "map_d" in images else value("d", 1 - value("tr", 0.0) or 1.0)
        roughness = value("pr", 1 - math.sqrt(value("ns", 250.0, 1000.0) / 1000))
        surface = {
            "baseColorFactor": [*([1.0] * 3 if "map_kd" in images else color("kd", 0.8)), alpha],
            "metallicFactor": 1.0 if "map_pm" in images else value("pm", 0.0),
            "roughnessFactor": 1.0 if "map_pr" in images else round(roughness, 4),
            **slot("baseColorTexture", "map_kd", A="map_d"),
            **slot("metallicRoughnessTexture", G="map_pr", B="map_pm"),
        }
        bumps = [each for each in ("norm", "map_bump", "bump") if _is_normal_map(images.get(each))]
        return {
            "pbrMetallicRoughness": surface,
            "alphaMode": "BLEND" if alpha < 1 or "map_d" in images else "OPAQUE",
            "doubleSided": True,
            "emissiveFactor": [1.0] * 3 if "map_ke" in images else color("ke", 0.0),
            **slot("emissiveTexture", "map_ke"),
            **slot("normalTexture", *bumps[:1]),
        }


def _numbers(text: str) -> list[float]:
    """Returns the numbers of a statement, up to any comment."""
    return [float(each) for each in re.findall(_NUMBER, text.lower().partition("#")[0])]


def _split_map(statement: str) -> tuple[dict[str, str], str]:
    """Returns the options of a map statement by name, and its file name.

    The options belong before the name, but some programs write them after it.
    """
    options, name = _leading_options(re.sub(r"\s#\s.*", "", statement).strip())
    if end := _SUFFIX_BEFORE_OPTION.search(name):
        further, rest = _leading_options(f"{name[end.end() :]} ")
        if not rest:
            options, name = options | further, name[: end.end()]
    return options, name.strip().strip('"')


def _leading_options(text: str) -> tuple[dict[str, str], str]:
    """Returns the options that a text starts with by name, and the rest of it."""
    options, start = {}, 0
    while found := _OPTION.match(text, start):
        options[(found[1] or found[3]).lower()] = (found[2] or found[4]).lower()
        start = found.end()
    return options, text[start:]


def _transform(options: dict[str, str]) -> Json:
    """Returns the extension for a map's scale and offset. In glTF, v runs from the top down."""
    if not options.keys() & {"s", "o"}:
        return {}
    across, down = [*_numbers(options.get("s", "")), 1.0, 1.0][:2]
    u, v = [*_numbers(options.get("o", "")), 0.0, 0.0][:2]
    transform = {"scale": [across, down], "offset": [u, 1 - down - v]}
    return {"extensions": {"KHR_texture_transform": transform}}


def _is_normal_map(content: bytes | None) -> bool:
    """Tells whether a bump map holds normals, which are bluish, and not heights, which are gray."""
    if not content:
        return False
    red, green, blue, _ = decoded(content).reduce(2048).tobytes()
    return blue > max(red, green) + 40
