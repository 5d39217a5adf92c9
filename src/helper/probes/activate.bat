@rem Runs the activation scripts of the conda environment in CONDA_PREFIX, and prints the variables that result.
@pushd "%CONDA_PREFIX%\etc\conda\activate.d"
@for %%s in (*.bat) do @call "%%~fs" >nul
@set
