#include "base/linux.h"

#include <glib.h>
#include <linux/sockios.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/un.h>
#include <unistd.h>

size_t socket_unsent_bytes(int fd)
{
    int size = 0;
    return ioctl(fd, SIOCOUTQ, &size) == 0 ? (size_t)size : 0;
}

socklen_t abstract_socket_address(const char *name, struct sockaddr_storage *address)
{
    struct sockaddr_un *local = (struct sockaddr_un *)address;
    *local = (struct sockaddr_un){ .sun_family = AF_UNIX };
    g_strlcpy(local->sun_path + 1, name, sizeof local->sun_path - 1);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(local->sun_path + 1));
}

void signal_on_parent_death(pid_t parent, int signal_number)
{
    prctl(PR_SET_PDEATHSIG, signal_number);
    if (getppid() != parent)
        raise(signal_number);
}

bool copy_file_contents(int from_fd, int to_fd)
{
    ssize_t copied = 0;
    do {
        copied = sendfile(to_fd, from_fd, NULL, 1 << 30);
    } while (copied > 0);
    return copied == 0;
}
