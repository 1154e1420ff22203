# The images that a scenario can name as $(images.NAME). Each is made only for a run that needs it.
# images.go explains the keys.

- name: gcsfuse
  title: gcsfuse
  release: v3.11.3
  module: github.com/googlecloudplatform/gcsfuse/v3
  executable: /usr/local/libexec/gcsfuse # off the PATH, so that pods get the script
  packages: [fuse3]
  files:
    /usr/local/bin/gcsfuse: images/gcsfuse.sh

- name: fakegcs
  title: fake-gcs-server
  release: v1.56.1
  module: github.com/fsouza/fake-gcs-server
  executable: /usr/local/bin/fake-gcs-server
  files:
    /usr/local/bin/bucket-cat: images/bucket-cat.sh

- name: pytorch
  title: PyTorch
  release: v2.6.0
  packages: [python3-torch]
  files:
    /usr/local/bin/torchrun: images/torchrun.py
