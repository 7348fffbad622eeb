"""Results as DICOM: a Segmentation per mask, and a measurement report (TID 1500) that refers to them."""
