saxpy: main.c kernels.hsaco
	$(CC) $< -o $@ $$(pkg-config --cflags --libs hrx) -Wl,-rpath,$$(pkg-config --variable=libdir hrx)
kernels.hsaco: Makefile
	hrxc saxpy.loom -D THREADS=256 -o $@ --header kernels.h --embed --depfile kernels.d
-include kernels.d
