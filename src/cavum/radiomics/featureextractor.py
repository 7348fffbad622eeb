"""PyRadiomics' extractor class over Cavum's engine. Its names are PyRadiomics', so that a script runs as it is."""

import logging
from collections import OrderedDict
from typing import Any

import numpy as np

from cavum.errors import SettingsError
from cavum.radiomics import catalogue
from cavum.radiomics.diagnostics import diagnostics
from cavum.radiomics.extract import extract
from cavum.radiomics.images import MaskSource, ScanSource, load_mask, load_scan
from cavum.radiomics.parameter_file import SettingsSource, read_settings
from cavum.radiomics.prepare import Prepared
from cavum.radiomics.regions import Choice
from cavum.radiomics.settings import IMAGE_TYPES, Settings


class RadiomicsFeatureExtractor:
    """`params` is a parameter file or its content; keywords replace entries of its `setting` section.

    `settings`, `enabledImagetypes` and `enabledFeatures` may be changed at any time, and are checked by `execute`.
    """

    def __init__(self, params: SettingsSource = None, /, *, threads: int | None = None, **setting: Any) -> None:
        self.threads = threads
        self.settings: dict[str, Any]
        self.enabledImagetypes: dict[str, Any]
        self.enabledFeatures: dict[str, Any]
        self._last: tuple[str, Settings] | None = None
        self.featureClassNames = list(catalogue.CLASSES)
        self._load(read_settings(params).updated(**setting), all_classes=params is not None)

    def execute(
        self,
        imageFilepath: ScanSource,
        maskFilepath: MaskSource,
        label: int | str | None = None,
        label_channel: int | None = None,
        voxelBased: bool = False,
    ) -> OrderedDict[str, Any]:
        """The diagnostics and the features of one label, from paths, SimpleITK images, or a `Scan` and `LabelMap`."""
        if voxelBased:
            raise SettingsError("Feature maps (voxelBased) are not built. Cavum measures whole regions.")
        settings = self._checked()
        if label_channel is not None:
            settings = settings.updated(label_channel=label_channel)
        scan, flat = load_scan(imageFilepath)
        mask, own = load_mask(maskFilepath, settings)
        seen: list[tuple[Choice, Prepared]] = []
        label = settings.label if label is None else label
        (found,) = extract(
            scan,
            mask,
            own,
            "first" if label is None else [label],
            threads=self.threads,
            flat=flat,
            observe=lambda *state: seen.append(state),
        )
        if found.error:
            raise found.error
        for warning in found.warnings:
            logging.getLogger("cavum").warning(warning)
        result: OrderedDict[str, Any] = OrderedDict()
        if settings.additional_info is not False:
            result.update(diagnostics(scan, *seen[0], settings))
        result.update(zip(found.features, np.array(list(found.features.values())), strict=True))
        return result

    def loadParams(self, paramsFile: SettingsSource) -> None:
        self._load(read_settings(paramsFile), all_classes=True)

    loadJSONParams = loadParams

    def addProvenance(self, provenance_on: bool = True) -> None:
        self.settings["additionalInfo"] = provenance_on

    def enableAllImageTypes(self) -> None:
        """LoG only if `settings` has a sigma, without which PyRadiomics gives nothing for it either."""
        self.enabledImagetypes = {kind: {} for kind in IMAGE_TYPES if kind != "LoG" or self.settings.get("sigma")}

    def disableAllImageTypes(self) -> None:
        self.enabledImagetypes = {}

    def enableImageTypeByName(self, imageType: str, enabled: bool = True, customArgs: Any = None) -> None:
        if enabled:
            self.enabledImagetypes[imageType] = customArgs or {}
        else:
            self.enabledImagetypes.pop(imageType, None)

    def enableImageTypes(self, **enabledImagetypes: Any) -> None:
        self.enabledImagetypes.update(enabledImagetypes)

    def enableAllFeatures(self) -> None:
        self.enabledFeatures = {
            name: [] for name in Settings().updated(convention=self.settings.get("convention")).features
        }

    def disableAllFeatures(self) -> None:
        self.enabledFeatures = {}

    def enableFeatureClassByName(self, featureClass: str, enabled: bool = True) -> None:
        if enabled:
            self.enabledFeatures[featureClass] = []
        else:
            self.enabledFeatures.pop(featureClass, None)

    def enableFeaturesByName(self, **enabledFeatures: Any) -> None:
        self.enabledFeatures.update(enabledFeatures)

    def _load(self, settings: Settings, all_classes: bool) -> None:
        """Without a parameter file PyRadiomics leaves shape2D off; with one that lists no classes it is on."""
        document = settings.to_document()
        self.settings = document["setting"]
        self.enabledImagetypes = document["imageType"]
        classes = settings.feature_classes or {
            name: () for name in settings.features if all_classes or name != "shape2D"
        }
        self.enabledFeatures = {name: list(listed) for name, listed in classes.items()}
        self._unlisted = dict(self.enabledFeatures) if all_classes and settings.feature_classes is None else None

    def _checked(self) -> Settings:
        """Checked anew only after a change, since that takes as long as measuring a small region."""
        listed = {} if self.enabledFeatures == self._unlisted else {"featureClass": self.enabledFeatures}
        document = {"setting": self.settings, "imageType": self.enabledImagetypes} | listed
        if self._last is None or self._last[0] != repr(document):
            self._last = repr(document), Settings.from_document(document)
        return self._last[1]
