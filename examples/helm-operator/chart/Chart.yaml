apiVersion: v2
name: notebooks
description: A small operator, which stands for your own. It keeps one pod running for each Notebook.
version: 0.1.0
