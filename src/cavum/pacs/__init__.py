"""`cavum listen`: a DICOM node that receives CT series, runs a job on each and sends the results. Start at `node`."""
