#!/bin/bash
# A clean-up script as many sites have one: it resumes the node without looking for processes.
for node in $(sinfo --noheader --Node --states drain --format '%N %E' | awk '/Kill task failed/ {print $1}'); do
  scontrol update "NodeName=$node" State=RESUME
done
