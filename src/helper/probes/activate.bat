@rem Runs the activation scripts of the conda environment in CONDA_PREFIX, and prints the variables that result.
@for %%s in ("%CONDA_PREFIX%\etc\conda\activate.d\*.bat") do @call "%%s" >nul
@set
