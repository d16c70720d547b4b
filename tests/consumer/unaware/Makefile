CFLAGS = -O2 -Wall -Werror

tickets_test: tickets_test.cc tickets.o
	$(CXX) -Wall -Werror $^ -lgtest_main -lgtest -pthread -o $@
