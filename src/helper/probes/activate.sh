# Runs the activation scripts of the conda environment in CONDA_PREFIX, and prints the variables that result.
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
  . "$script" >&2
done
for name in $(compgen -e); do
  printf '%s=%s\0' "$name" "${!name}"
done
