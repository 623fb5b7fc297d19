"""Other formats. Each module has one `write(job, folder)`, and `run.FORMATS` lists them."""
