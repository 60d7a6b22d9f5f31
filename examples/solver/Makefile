TARGET ?= native

solver: main.cu solver.cuh
	nvcc -O2 -arch=$(TARGET) -std=c++17 main.cu $(shell pkg-config --cflags --libs gpusync) -o $@
