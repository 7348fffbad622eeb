"""The local web app. It stores what a person uploads and enters, and calls `cavum.api`. Start at `app`."""
