"""DICOM images, segmentations and structure sets. Every module here imports pydicom."""
