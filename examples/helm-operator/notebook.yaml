apiVersion: example.com/v1
kind: Notebook
metadata: {name: research}
