__thread long imported = 4;
long *get_imported_with_gcc(void) { return &imported; }
