#!/bin/bash
exec python3 bench/between_shapes.py "$@"
