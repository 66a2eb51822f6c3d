RUNTIME_LIBS += -lsqlite3
