"""Listing and copying the protocols and training recipes that are installed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from anonkit.defaults import CONFIGS
from anonkit.errors import AnonkitError
from anonkit.registry import plugins
from anonkit.utils.files import read_text


@dataclass(frozen=True)
class Config:
    """A protocol for `anonkit bench`, or a recipe for `anonkit train`, named TRAINER/RECIPE."""

    name: str
    kind: Literal["protocol", "recipe"]
    path: Path

    @property
    def description(self) -> str:
        """The comment on the file's first line, if it has one."""
        line = read_text(self.path).partition("\n")[0]
        return line.strip("# ") if line.startswith("#") else ""


def list_configs() -> list[Config]:
    """Return the built-in protocols, and the recipes of every installed trainer."""
    folders = {folder.name: folder for folder in (CONFIGS / "recipes").iterdir()}
    for name, trainer in plugins().classes["trainer"].items():
        if recipes := getattr(trainer, "recipes", None):
            folders[name] = Path(recipes)
    return [
        *(Config(path.stem, "protocol", path) for path in _yaml_files(CONFIGS / "protocols")),
        *(
            Config(f"{trainer}/{path.stem}", "recipe", path)
            for trainer in sorted(folders)
            for path in _yaml_files(folders[trainer])
        ),
    ]


def find_config(name: str) -> Config:
    configs = {config.name: config for config in list_configs()}
    if (stem := name.removesuffix(".yaml")) not in configs:
        raise AnonkitError(f"unknown config '{name}'; installed: {', '.join(configs)}")
    return configs[stem]


def copy_config(name: str, output: str | Path = ".") -> Path:
    """Copy a config to a new file, or into a folder, and return the copy. It never overwrites."""
    config, target = find_config(name), Path(output)
    if target.is_dir() or str(output).endswith(("/", "\\")):
        target /= f"{config.name.replace('/', '-')}.yaml"
    content = config.path.read_bytes()
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with target.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise AnonkitError(f"{target}: already exists; choose another name") from None
    return target


def _yaml_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.yaml"))
