"""What a series' header says about the meaning of its values."""

import re

from cavum.io.dicom.series import Series

_MODALITIES = {"MR": "an MRI", "PT": "a PET scan", "NM": "a nuclear medicine scan", "US": "an ultrasound scan"}
_CONE_BEAM_CLASSES = ("1.2.840.10008.5.1.4.1.1.13.1.1", "1.2.840.10008.5.1.4.1.1.13.1.2")
_CONE_BEAM = re.compile(r"cbct|cone[ _-]?beam|\bdvt\b|dyna ?ct|xper ?ct", re.IGNORECASE)
_CONE_BEAM_MAKERS = re.compile(
    r"acteon|cefla|dentsply|genoray|gendex|i-?cat\b|imaging sciences|instrumentarium|kavo|morita|myray|newtom|owandy"
    r"|palodex|planmeca|planmed|prexion|sirona|soredex|vatech|xoran|carestream.*(dental|onsight|cs ?[89]\d{3})",
    re.IGNORECASE,
)
_PERFUSION = {"PERFUSION", "RCBF", "RCBV", "CBF", "CBV", "MTT", "TTP", "TMAX"}
_OTHER_UNITS = {"ED", "EDW", "HU_MOD", "MGML", "OD", "PCT", "Z_EFF"}


def why_not_hu(series: Series) -> str | None:
    """A clause such as "it is an MRI", or None if nothing in the header speaks against Hounsfield units."""
    if series.modality in _MODALITIES:
        return f"it is {_MODALITIES[series.modality]}"
    image_type = series.header.code("ImageType")
    if (
        series.header.sop_class in _CONE_BEAM_CLASSES
        or _CONE_BEAM.search(
            f"{image_type} {series.text('SeriesDescription', 'ProtocolName', 'ManufacturerModelName')}"
        )
        or (series.modality == "CT" and _CONE_BEAM_MAKERS.search(series.text("Manufacturer", "ManufacturerModelName")))
    ):
        return "it is a cone-beam CT, whose grey values are not HU"
    if series.modality not in ("CT", "OT", None):
        return f"its modality is {series.modality}, not CT"
    unit = series.frames[0].unit.upper()
    words = set(re.split(r"[^A-Z]+", f"{image_type} {series.text('SeriesDescription')}".upper()))
    # The scans that a perfusion map is computed from are named alike, but are original and in HU.
    if "DERIVED" in words and unit != "HU" and words & _PERFUSION:
        return "it is a perfusion map"
    if unit in _OTHER_UNITS or unit.startswith(("MG/", "ML/")):
        return f"its values are in {unit}, not HU"
    return None
