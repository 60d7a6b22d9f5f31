TARGET ?= native

spin: main.cu
	nvcc -O2 -arch=$(TARGET) main.cu $(shell pkg-config --cflags --libs gpusync) -o $@
