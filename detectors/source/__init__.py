"""Changed code as the detectors for S3 and S5 to S8 see it."""
