"""Running a trained model on a scan, without torch."""
