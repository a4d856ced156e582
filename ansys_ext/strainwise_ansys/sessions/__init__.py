"""The ways to have MAPDL run a job: launched by us, in the user's session, or in batch."""
