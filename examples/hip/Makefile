TARGET ?= gfx90a

hip: main.hip
	HIP_PLATFORM=amd hipcc -O2 --offload-arch=$(TARGET) main.hip $(shell pkg-config --cflags --libs gpusync) -o $@
