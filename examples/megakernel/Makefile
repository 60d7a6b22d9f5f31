megakernel: main.c kernel.c arguments.h
	gpusync-cc -o $@ kernel.c
	$(CC) -O2 main.c $(shell pkg-config --cflags --libs gpusync) -o $@
