bitcode: main.c kernel.c arguments.h
	gpusync-cc --bitcode $(TARGET:%=--target %) -o $@ kernel.c
	$(CC) -O2 main.c $(shell pkg-config --cflags --libs gpusync) -o $@
