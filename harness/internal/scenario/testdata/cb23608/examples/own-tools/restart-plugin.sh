#!/bin/bash
# Kubelet starts the device plugin again, and it then advertises every GPU.
exec pkill --exact nvidia-device-p
