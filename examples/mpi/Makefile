mpi: main.c kernel.c arguments.h
	gpusync-cc -o $@ kernel.c
	$(or $(MPICC),mpicc) -O2 main.c $(shell pkg-config --cflags --libs gpusync-mpi) -o $@
