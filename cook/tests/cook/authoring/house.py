"""Builds a house and its interior in Blender, as an artist would, and exports it.

Usage: python house.py OUT.glb, with the `bpy` package installed.
"""

import importlib
import math
import sys
from typing import Any

# Blender has no type information, and makes most of its API at run time.
bpy: Any = importlib.import_module("bpy")

Vector = tuple[float, float, float]


def collection(name: str, parent: Any = None, **properties: object) -> Any:
    """Adds a collection with these custom properties."""
    made = bpy.data.collections.new(name)
    (parent or bpy.context.scene.collection).children.link(made)
    for key, value in properties.items():
        made[key] = value
    return made


def keep(name: str, home: Any, properties: dict[str, object]) -> Any:
    """Names the object that was just added, and moves it to a collection."""
    made = bpy.context.object
    made.name = name
    made.users_collection[0].objects.unlink(made)
    home.objects.link(made)
    for key, value in properties.items():
        made[key] = value
    return made


def box(name: str, home: Any, at: Vector, size: Vector, **properties: object) -> Any:
    """Adds a box. Z is up here, and becomes Y in the export."""
    bpy.ops.mesh.primitive_cube_add(size=1, location=at)
    bpy.context.object.scale = size
    return keep(name, home, properties)


def empty(name: str, home: Any, at: Vector, reach: Vector, **properties: object) -> Any:
    """Adds an empty that is drawn as a cube, `reach` from its middle to its faces."""
    bpy.ops.object.empty_add(type="CUBE", location=at)
    bpy.context.object.scale = reach
    return keep(name, home, properties)


def build_outside() -> None:
    """The ground, the shell of the house, and what stands around it."""
    outside = collection("Outside")
    box("Ground-col", outside, (0, 0, -0.5), (100, 100, 1))
    shell = collection("Shell", outside, collision="box")
    for x, y, size in [(-5, 0, (0.2, 8, 3)), (5, 0, (0.2, 8, 3)), (0, 4, (10, 0.2, 3))]:
        box("Wall", shell, (x, y, 1.5), size)
    box("Roof", shell, (0, 0, 3.1), (11, 9, 0.2), collision=0)
    door = box("Door", outside, (0, -4, 1), (1, 0.1, 2), id="front door")
    door["class"] = "Door"
    door["tags"] = "wooden, locked"
    box("Gate bell", outside, (0, -300, 1), (0.2, 0.2, 0.2), rings=door)
    box("Barrow", outside, (12, -9, 0.5), (1, 2, 1), mobile=1, physics=True)
    box("UBX_Barrow_01", outside, (12, -9, 0.4), (1, 2, 0.8))
    box("Well", outside, (-20, 0, 1), (3, 3, 2), alwaysLoaded=True)
    empty("Start", outside, (0, -30, 0), (1, 1, 1), player_start=True, tags="garden")

    night = collection("Night", outside, layer="night", layer_state="unloaded")
    box("Lantern", night, (2, -5, 2), (0.3, 0.3, 0.5))


def build_inside() -> None:
    """Furniture in a level of its own, and the volumes that ask for it."""
    interior = collection("Interior", level=True)
    box("Table", interior, (0, 1, 0.4), (2, 1, 0.8), collision="hull")
    chair = box("Chair", interior, (-1.5, 1, 0.5), (0.5, 0.5, 1))
    chair.data["class"] = "Seat"
    copy = chair.copy()
    copy.location.x = 1.5
    interior.objects.link(copy)
    bpy.ops.object.light_add(type="POINT", location=(0, 0, 2.5))
    keep("Lamp", interior, {})
    box("Switch", interior, (1, -3.8, 1.2), (0.1, 0.1, 0.1), references="Lamp, Table")

    volumes = collection("Volumes")
    box("Rooms", volumes, (0, 0, 1.5), (10, 8, 3), volume=interior, blocking=1)
    porch = empty("Porch", volumes, (0, -8, 1), (4, 4, 2), volume="interior")
    porch["target"] = "loaded"
    porch.rotation_euler.z = math.radians(45)


def main() -> None:
    """Exports with the three boxes ticked that the manual asks for."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    build_outside()
    build_inside()
    bpy.ops.export_scene.gltf(
        filepath=sys.argv[1],
        export_extras=True,
        export_hierarchy_full_collections=True,
        export_lights=True,
    )


if __name__ == "__main__":
    main()
