"""The jobs that users ask for, from files to files. `strainwise` exports them by name."""
