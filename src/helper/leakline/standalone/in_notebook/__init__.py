"""leakline.pyz as an IPython extension."""
