import hashlib
from dataclasses import replace

import platformdirs

from synreason.chemistry import materials_project as energies
from synreason.rewards.energy_sources import MaterialsProject


def test_the_table_is_downloaded_once(loopback_server, monkeypatch, tmp_path):
    content, asked = b"formula,target\nCa1O1,-3.3\n", []
    url = loopback_server(lambda request: asked.append(request.path) or (200, content))
    pin = {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content), "folder_url": url}
    pinned = {("Ef", "val"): replace(energies.PINNED_ENERGIES["Ef", "val"], **pin)}
    monkeypatch.setattr(energies, "PINNED_ENERGIES", pinned)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path)
    monkeypatch.delenv("SYNREASON_DATA_DIR", raising=False)
    assert MaterialsProject()() == MaterialsProject()() == {"Ca1O1": -3.3}
    assert asked == ["/CritExam__Ef/val.csv"]
