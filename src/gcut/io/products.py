"""The scale and offset of a satellite's band file, which only its product's metadata gives."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

_SENTINEL = re.compile(r"T\d\d[A-Z]{3}_\w+_B(0[1-9]|1[0-2]|8A)(_\d0m)?\.jp2")
_LANDSAT = re.compile(r"(L[CET]0\d_L2\w+)_S([RT])_B(\d+)\.(?i:tif)")
_DEPTH = 5  # Of Sentinel-2's bands: PRODUCT/GRANULE/TILE/IMG_DATA/R10m/


def product_metadata(path: Path) -> Path | None:
    """That of a band which lies in its product, under the name that it was published with."""
    places = []
    if found := _LANDSAT.fullmatch(path.name):
        places = [path.with_name(f"{found[1]}_MTL.txt")]
    elif found := _SENTINEL.fullmatch(path.name):
        name = "MTD_MSIL2A.xml" if found[2] else "MTD_MSIL1C.xml"
        places = [folder / name for folder in path.resolve().parents[:_DEPTH]]
    return next(filter(os.path.isfile, places), None)


def product_calibration(band: Path, metadata: Path) -> tuple[float, float]:
    """The scale and offset that give reflectance, or kelvins for Landsat's surface temperature."""
    if found := _LANDSAT.fullmatch(band.name):
        key = "REFLECTANCE_{}_BAND_" if found[2] == "R" else "TEMPERATURE_{}_BAND_ST_B"
        # Level 1's values follow under the same keys, so the first of each is kept.
        values = dict(re.findall(r"(\w+) = (\S+)", metadata.read_text())[::-1])
        scale, offset = (float(values[key.format(term) + found[3]]) for term in ("MULT", "ADD"))
        return scale, offset
    name, root = re.findall(_SENTINEL, band.name)[0][0], ElementTree.parse(metadata)
    number = 8 if name == "8A" else int(name) - (int(name) <= 8)  # From 0, with 8A after 8
    is_surface = "L2A" in metadata.name
    white = float(root.findtext(f".//{'BOA_' * is_surface}QUANTIFICATION_VALUE", ""))
    # Products from before 2022 have no offset.
    shift = root.findtext(f".//{'BOA' if is_surface else 'RADIO'}_ADD_OFFSET[@band_id='{number}']")
    return 1 / white, float(shift or 0) / white
