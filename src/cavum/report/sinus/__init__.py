"""The sinus report and its meshes."""
