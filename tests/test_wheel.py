import zipfile

from hatchling.builders.wheel import WheelBuilder

from helpers import ROOT

# Each folder of the checkout, and its place in an install.
PLACES = {
    "cribbage_env": "cribbage_env",
    "agents/cribbage_agents": "cribbage_agents",
    "configs": "cribbage_agents/configs",
}


def test_the_wheel_holds_the_code_configs_weights_and_templates_and_nothing_else(tmp_path):
    (path,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(path) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {
        f"{place}/{file.relative_to(ROOT / folder).as_posix()}"
        for folder, place in PLACES.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    for needed in ("configs/default.toml", "weights/champion-v3.safetensors", "arena/report.html"):
        assert f"cribbage_agents/{needed}" in held
